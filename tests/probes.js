// What the tests do on a page, as a user would. See browser.py.
const all = (root, selector) => [...root.querySelectorAll(selector)];
const visible = (root, selector) => all(root, selector).filter((e) => e.getClientRects().length);
const words = (box) => all(box, ".words text").map((line) => line.textContent).join("");

function type(field, text) {
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

// Texts, cards and circles that cross each other or the picture's edge.
function overlaps(page) {
  const svg = page.querySelector("svg[viewBox]"), edge = svg.getBoundingClientRect();
  const shapes = visible(svg, "text, .card").map((e) => [e, e.getBoundingClientRect()]);
  shapes.sort(([, a], [, b]) => a.top - b.top);
  const within = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const holds = ([card, outer], [text, inner]) => card.matches("rect") && card.parentNode === text.parentNode && within(inner, outer);
  const faults = shapes.filter(([, box]) => !within(box, edge)).map(([e]) => e.outerHTML);
  shapes.forEach((one, at) => {
    for (let next = at + 1; shapes[next]?.[1].top < one[1].bottom - 1; next++) {
      const other = shapes[next], crosses = one[1].left < other[1].right && other[1].left < one[1].right;
      if (crosses && !holds(one, other)) faults.push(one[0].outerHTML + other[0].outerHTML);
    }
  });
  return { shapes: shapes.length, faults };
}

const PROBES = {
  overlaps,

  cases(page, rows) {
    const fields = all(page, "[data-column]"), text = (id) => page.getElementById(id).textContent;
    return rows.map((row) => {
      for (const field of fields) {
        const cell = row[field.dataset.column];
        field.value = field.options ? all(field, "option").find((o) => o.textContent === cell)?.value ?? "" : cell;
      }
      page.querySelector("#case button").click();
      const path = all(page, ".box").flatMap((box, at) => (box.matches(".path") ? [at] : []));
      return { verdict: text("verdict"), rates: text("rates"), path };
    });
  },

  contents: (page) => ({
    text: page.querySelector("main").textContent,
    scripts: page.scripts.length,
    links: all(page, "[src], [href], [action], [data], link, img, iframe").length,
    requests: page.defaultView.performance.getEntriesByType("resource").length,
  }),

  browse(page, wanted) {
    const shown = () => visible(page, ".box").length, click = (id) => page.getElementById(id).click();
    const width = () => page.getElementById("picture").getBoundingClientRect().width;
    const found = { first: shown(), folded: overlaps(page), width: width() };
    click("larger");
    found.zoomed = width();
    type(page.getElementById("search"), wanted);
    found.matches = page.getElementById("found").textContent;
    found.current = visible(page, ".box.current").map(words);
    click("unfold");
    Object.assign(found, { unfolded: shown(), whole: overlaps(page) });
    page.querySelector(".fork").dispatchEvent(new Event("click"));
    return { ...found, shut: shown() };
  },
};

function runAll(calls) {
  const pages = all(document, "iframe").map((frame) => frame.contentDocument);
  const results = calls.map(([name, argument], at) => {
    try {
      return PROBES[name](pages[at], argument);
    } catch (error) {
      return error.stack;
    }
  });
  document.body.textContent = JSON.stringify(results);
}
