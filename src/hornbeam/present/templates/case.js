// The form. It runs the same table of steps as the ONNX export, so it answers as `predict` does.
(() => {
  const form = document.getElementById("case");
  const fields = [...form.querySelectorAll("[data-column]")];
  const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
  const INFINITY = /^[+-]?inf(inity)?$/i;
  const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?:(:\d\d)(?:\.(\d{1,6}))?)?)?$/;
  const MOST_PATHS = 8;

  // NaN is a gap, and null is text that cannot be read.
  function read(field) {
    const text = field.value.trim(), { kind } = field.dataset;
    if (text === "") return NaN;
    if (kind === "date" || kind === "datetime") return readTime(text, kind);
    if (INFINITY.test(text)) return text[0] === "-" ? -Infinity : Infinity;
    return NUMBER.test(text) ? Number(text) : null;
  }

  function readTime(text, kind) {
    const [, day, clock = "00:00", seconds = ":00", fraction = ""] = TIME.exec(text) ?? [];
    const moment = new Date(`${day}T${clock}${seconds}Z`);
    if (!day || moment.toJSON()?.slice(0, 10) !== day) return null;
    if (kind === "date") return Math.floor(moment / 864e5);
    return Number(BigInt(+moment) * 1000n + BigInt(fraction.padEnd(6, "0")));
  }

  function walk(at, values) {
    let weight = 1;
    while (at >= MODEL.nEnds) {
      const [column, low, high, levels, share, passed, failed] = MODEL.steps[at];
      const value = values[column], gap = Number.isNaN(value);
      const within = levels < 0 ? low <= value && value <= high : MODEL.levels[levels + value] === "1";
      weight *= gap ? share : 1;
      at = (gap ? share > 0 : within) ? passed : failed;
    }
    return { at, weight };
  }

  function total({ vectors, base, otherwise }, ends) {
    const sum = (own, label) => ends.reduce((s, end) => s + end.weight * vectors[end.at][label], own);
    return ends.length ? base.map(sum) : otherwise;
  }

  function decide(values) {
    const all = MODEL.starts.map((start) => walk(start, values));
    if (!MODEL.sum) {
      const [{ at }] = all;
      return { verdict: tree.leaves.get(at).verdict, rates: MODEL.rates?.[at], ends: all };
    }
    const ends = all.filter((end) => end.at < MODEL.nEnds - 1);
    const sums = total(MODEL.sum, ends), costs = total(MODEL.costs, ends);
    const whole = sums.reduce((a, b) => a + b);
    return {
      verdict: MODEL.classes[costs.indexOf(Math.min(...costs))],
      rates: sums.map((sum) => sum / whole),
      ends: ends.length ? ends.sort((a, b) => b.weight - a.weight) : [{ at: MODEL.nEnds - 1, weight: 1 }],
    };
  }

  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const leafOf = (end) => tree.leaves.get(MODEL.parts[end.at]);

  function pathItem(end) {
    const leaf = leafOf(end), item = document.createElement("li");
    const words = tree.wayTo(leaf).slice(1).map((box) => box.alone).join("  \u203a  ");
    const share = end.weight < 1 ? `${percent(end.weight)} of the case: ` : "";
    item.textContent = `${share}${words}  \u2192  ${leaf.verdict} (${leaf.support})`;
    return item;
  }

  function likeliest(rates) {
    const labelled = rates.map((rate, label) => [rate, MODEL.classes[label]]).filter(([rate]) => rate);
    const first = labelled.sort((a, b) => b[0] - a[0]).slice(0, 4);
    return `Probability: ${first.map(([rate, label]) => `${label} ${percent(rate)}`).join(", ")}`;
  }

  function show(verdict, remark, ends) {
    document.getElementById("verdict").textContent = verdict;
    document.getElementById("rates").textContent = remark;
    document.getElementById("paths").replaceChildren(...ends.slice(0, MOST_PATHS).map(pathItem));
    const more = ends.length - MOST_PATHS;
    document.getElementById("more").textContent = more > 0 ? `${more} more are marked in the picture.` : "";
    tree.showPath(ends.map(leafOf));
  }

  function answer() {
    const values = Object.fromEntries(fields.map((field) => [field.dataset.column, read(field)]));
    const wrong = fields.filter((field) => values[field.dataset.column] === null);
    for (const field of fields) field.setAttribute("aria-invalid", wrong.includes(field));
    if (wrong.length) return show("", `Write ${wrong[0].dataset.name} as ${wrong[0].placeholder}.`, []);
    const { verdict, rates, ends } = decide(values);
    show(verdict, rates ? likeliest(rates) : "", ends);
  }

  form.addEventListener("input", answer);
  form.addEventListener("reset", () => {
    for (const field of fields) field.removeAttribute("aria-invalid");
    show("", "", []);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    answer();
  });
})();
