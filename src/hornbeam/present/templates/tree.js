// The picture: folding, zoom, search, and the marked path.
const tree = (() => {
  const svg = document.getElementById("picture");
  const frame = svg.parentElement;
  const groups = svg.querySelectorAll(".box");
  const forks = [...svg.querySelectorAll(".fork")].reverse();
  const boxes = DRAWING.boxes.map((box, at) => ({
    ...box,
    group: groups[at],
    edge: groups[at].querySelector(".edge"),
    fork: box.verdict ? null : forks.pop(),
    parent: null,
    children: [],
  }));
  boxes.slice(1).forEach((box, at) => {
    box.parent = boxes[DRAWING.boxes[at + 1].parent];
    box.parent.children.push(box);
  });
  const [root] = boxes;
  const { gutter, radius } = DRAWING;
  let scale = 1, width = 0;

  // As layout.py places boxes: each subtree in a band of its own.
  function place(shown) {
    const open = (box) => (box.folded ? [] : box.children);
    const upwards = [...shown].reverse();
    for (const box of upwards) {
      box.band = Math.max(box.above + box.below, open(box).reduce((sum, c) => sum + c.band, 0));
    }
    root.top = 0;
    for (const box of shown) open(box).reduce((top, c) => (c.top = top) + c.band, box.top);
    for (const box of upwards) {
      const middle = open(box).length ? (box.children[0].y + box.children.at(-1).y) / 2 : 0;
      box.y = Math.min(Math.max(middle, box.top + box.above), box.top + box.band - box.below);
    }
  }

  function move(box) {
    box.group.setAttribute("transform", `translate(${box.x} ${box.y})`);
    box.fork?.setAttribute("transform", `translate(${box.x + box.stretch + radius} ${box.y})`);
    box.fork?.setAttribute("aria-expanded", !box.folded);
    if (!box.parent) return;
    const rise = box.parent.y + box.outlet - box.y, bend = -gutter / 2;
    const curve = `M${-gutter - radius} ${rise}h${radius}C${bend} ${rise} ${bend} 0 0 0`;
    box.edge.setAttribute("d", `${curve}H${box.stretch + (box.fork ? radius : 0)}`);
  }

  function draw() {
    for (const box of boxes) {
      box.shown = !box.parent || (box.parent.shown && !box.parent.folded);
      for (const part of [box.group, box.fork]) part?.classList.toggle("away", !box.shown);
    }
    const shown = boxes.filter((box) => box.shown);
    place(shown);
    shown.forEach(move);
    width = shown.reduce((most, box) => Math.max(most, box.right), 0) + 4;
    svg.setAttribute("viewBox", `0 0 ${width} ${root.band}`);
    resize();
  }

  function resize() {
    svg.setAttribute("width", width * scale);
    svg.setAttribute("height", root.band * scale);
  }

  function zoom(to) {
    const change = Math.min(Math.max(to, 0.02), 3) / scale;
    const [x, y] = [frame.clientWidth / 2, frame.clientHeight / 2];
    const [left, top] = [(frame.scrollLeft + x) * change - x, (frame.scrollTop + y) * change - y];
    scale *= change;
    resize();
    frame.scrollTo(left, top);
  }

  const fitting = () => Math.min((frame.clientWidth - 24) / width, 1.15);

  const showRoot = () => frame.scrollTo(0, root.y * scale - frame.clientHeight / 2);

  function centre(box) {
    const x = (box.x + box.stretch) * scale, y = box.y * scale;
    frame.scrollTo(x - frame.clientWidth / 2, y - frame.clientHeight / 2);
  }

  function toggle(box) {
    const before = box.y;
    box.folded = !box.folded;
    draw();
    frame.scrollBy(0, (box.y - before) * scale);
  }

  function foldAll(isFolded) {
    boxes.forEach((box, at) => (box.folded = isFolded(at)));
    draw();
    showRoot();
  }

  function wayTo(box) {
    const way = [];
    for (; box; box = box.parent) way.push(box);
    return way.reverse();
  }

  function reveal(ends) {
    const shut = ends.flatMap(wayTo).filter((box) => box.folded && !ends.includes(box));
    for (const box of shut) box.folded = false;
    if (shut.length) draw();
    if (ends.length) centre(ends[0]);
  }

  function mark(name, chosen) {
    const marked = new Set(chosen);
    for (const box of boxes) {
      for (const part of [box.group, box.fork]) part?.classList.toggle(name, marked.has(box));
    }
  }

  function showPath(ends) {
    mark("path", ends.flatMap(wayTo));
    svg.classList.toggle("tracing", ends.length > 0);
    reveal(ends);
  }

  const search = document.getElementById("search");
  let found = [], current = 0;

  function visit(at) {
    current = found.length ? at % found.length : 0;
    const count = found.length ? `${current + 1} of ${found.length}` : "no match";
    document.getElementById("found").textContent = search.value ? count : "";
    mark("current", found.slice(current, current + 1));
    reveal(found.slice(current, current + 1));
  }

  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase();
    const has = (box) => `${box.words}\n${box.verdict}`.toLowerCase().includes(wanted);
    found = wanted ? boxes.filter(has) : [];
    mark("match", found);
    visit(0);
  });
  search.addEventListener("keydown", (event) => event.key === "Enter" && visit(current + 1));

  const overview = new Set(DRAWING.folded);
  const actions = {
    next: () => visit(current + 1),
    smaller: () => zoom(scale / 1.25),
    larger: () => zoom(scale * 1.25),
    fit: () => zoom(fitting()),
    unfold: () => foldAll(() => false),
    overview: () => foldAll((at) => overview.has(at)),
  };
  for (const [id, act] of Object.entries(actions)) {
    document.getElementById(id)?.addEventListener("click", act);
  }
  for (const box of boxes.filter((each) => each.fork)) {
    box.fork.setAttribute("role", "button");
    box.fork.setAttribute("tabindex", 0);
    box.fork.addEventListener("click", () => toggle(box));
    box.fork.addEventListener("keydown", (event) => event.key === "Enter" && toggle(box));
  }
  frame.addEventListener("pointermove", (event) => {
    const dragging = event.buttons === 1 && event.pointerType === "mouse" && event.target === svg;
    if (dragging) frame.scrollBy(-event.movementX, -event.movementY);
  });

  actions.overview();
  zoom(Math.max(fitting(), 0.75)); // any smaller is hard to read
  showRoot();
  return { leaves: new Map(boxes.map((box) => [box.part, box])), wayTo, showPath };
})();
