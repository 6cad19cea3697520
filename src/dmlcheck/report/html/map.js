// One square for each node. A canvas, because thousands of elements would make the page sluggish.

function drawMap(section, { nodes, device }) {
  const canvas = el("canvas", {
    role: "img",
    "aria-label": "The placement of each node; the table has the same facts",
  });
  const hint = "Point at a square to name it, or click to draw it.";
  const caption = el("p", { class: "caption" }, hint);
  const inspector = el("div", { class: "inspector" });
  section.append(mapLegend(nodes, device), canvas, caption, inspector);

  let grid;
  const paint = () => (grid = paintMap(canvas, nodes));
  new ResizeObserver(() => canvas.clientWidth !== grid.width && paint()).observe(section);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
  paint();

  const nodeAt = (event) => {
    const [column, row] = [event.offsetX, event.offsetY].map((at) => Math.floor((at - MARGIN) / grid.pitch));
    return column >= 0 && column < grid.columns ? nodes[row * grid.columns + column] : undefined;
  };
  canvas.onmousemove = (event) => {
    const node = nodeAt(event);
    caption.textContent = node ? `${node.op} ${node.path}: ${PLACEMENTS[node.placement]}` : hint;
  };
  canvas.onclick = (event) => {
    const node = nodeAt(event);
    inspector.replaceChildren(node ? drawNode(node) : "");
  };
}

function mapLegend(nodes, device) {
  const entry = (kind, label, test) => {
    const count = nodes.filter(test).length;
    return count > 0 && swatch(kind, `${label} (${number(count)})`);
  };
  return el(
    "div",
    { class: "legend" },
    ...Object.entries(PLACEMENTS).map(([kind, label]) =>
      entry(kind, label, (node) => node.placement === kind),
    ),
    sum(nodes, "copies") > 0 && swatch("crossing", `data transfer (${number(sum(nodes, "copies"))})`),
    entry("ring error", "error", (node) => ring(node) === "error"),
    entry("ring warning", "warning", (node) => ring(node) === "warning"),
    entry("ring elsewhere", `finding on ${device}, not DirectML`, (node) => ring(node) === "elsewhere"),
  );
}

const RINGS = ["warning", "elsewhere", "error"]; // A later one is drawn over an earlier one.

function ring(node) {
  if (node.elsewhere) return "elsewhere";
  // A fallback's own colour already is its warning.
  return node.severity === "warning" && node.placement === "cpu" ? null : node.severity;
}

const MARGIN = 4; // Room for the ring around a square at the edge.

function paintMap(canvas, nodes) {
  const width = canvas.clientWidth;
  const pitch = Math.max(3, Math.min(30, Math.floor(Math.sqrt((width * 260) / Math.max(nodes.length, 1)))));
  const columns = Math.max(1, Math.floor((width - 2 * MARGIN) / pitch));
  const height = Math.ceil(nodes.length / columns) * pitch + 2 * MARGIN;
  const scale = Math.min(devicePixelRatio, 16000 / height); // Browsers refuse a taller canvas.
  Object.assign(canvas, { width: width * scale, height: height * scale });
  canvas.style.height = `${height}px`;

  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  const style = getComputedStyle(canvas);
  const names = [...Object.keys(PLACEMENTS), "ink", "paper", ...RINGS];
  const colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  const size = pitch - (pitch > 12 ? 2 : 1);
  const corner = (node) => [
    MARGIN + (node.index % columns) * pitch,
    MARGIN + Math.floor(node.index / columns) * pitch,
  ];

  for (const node of nodes) {
    const [x, y] = corner(node);
    pen.fillStyle = colours[node.placement];
    pen.fillRect(x, y, size, size);
    if (node.copies > 0) {
      pen.fillStyle = colours.ink;
      pen.fill(new Path2D(`M${x} ${y}l${size * 0.55} ${size / 2}L${x} ${y + size}z`));
    }
  }
  // Rings go last, so that no neighbour covers one.
  for (const node of RINGS.flatMap((kind) => nodes.filter((node) => ring(node) === kind))) {
    const [x, y] = corner(node);
    for (const [colour, lineWidth] of [
      [colours.paper, 5],
      [colours[ring(node)], 3],
    ]) {
      Object.assign(pen, { strokeStyle: colour, lineWidth });
      pen.strokeRect(x - 1, y - 1, size + 2, size + 2);
    }
  }
  return { width, pitch, columns };
}
