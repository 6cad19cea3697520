// Time on the CPU and memory along the graph, with the data transfers between them.

const PROFILE = { width: 1100, left: 76, right: 8, row: 72, gap: 30, columns: 340, slowest: 5 };

function duration(seconds) {
  const [amount, unit] = seconds >= 1 ? [seconds, "s"] : [seconds * 1e3, "ms"];
  return `${Number(amount.toPrecision(2))} ${unit}`;
}

// As `size` in resources.py.
function size(bytes) {
  const power = [3, 2, 1].find((power) => bytes >= 1024 ** power);
  if (!power) return `${number(bytes)} B`;
  const amount = bytes / 1024 ** power;
  return `${amount < 100 ? amount.toFixed(1) : number(Math.round(amount))} ${"KMG"[power - 1]}iB`;
}

const most = (nodes, key) => nodes.reduce((best, node) => (node[key] > (best[key] ?? -1) ? node : best));

function drawProfile(section, nodes) {
  const { width, left, right, row, gap } = PROFILE;
  // A column stands for several neighbours, so the size of the model does not matter.
  const each = Math.ceil(nodes.length / PROFILE.columns);
  const columns = Array.from({ length: Math.ceil(nodes.length / each) }, (_, at) =>
    nodes.slice(at * each, (at + 1) * each),
  );
  const pitch = (width - left - right) / columns.length;
  const chart = svg("svg", { role: "img", "aria-label": "Time and memory; the table has the same facts" });
  let bottom = 0;

  // A layer is a class and the height of each column. The first is the tallest.
  function addRow(title, format, height, ...layers) {
    const top = columns.reduce((top, column) => Math.max(top, layers[0][1](column)), 0);
    if (!top) return;
    bottom += gap + height;
    chart.append(
      svg("text", { class: "title", x: left, y: bottom - height - 8 }, title),
      svg("text", { x: left - 8, y: bottom - height + 9, "text-anchor": "end" }, format(top)),
      svg("line", { class: "grid", x1: left, x2: width - right, y1: bottom, y2: bottom }),
    );
    for (const [kind, amountOf] of layers) {
      const bars = columns.map((column, at) => {
        const tall = amountOf(column) && Math.max(1, (amountOf(column) / top) * height);
        const wide = pitch > 6 ? pitch - 2 : pitch;
        return tall ? `M${left + at * pitch} ${bottom}v${-tall}h${wide}v${tall}z` : "";
      });
      chart.append(svg("path", { class: `bars ${kind}`, d: bars.join("") }));
    }
  }
  const fallbacks = (column) => column.filter((node) => node.placement === "cpu");
  const peak = most(nodes, "alive");
  addRow(
    `Time on this CPU: ${duration(sum(nodes, "seconds"))} in all` +
      (sum(fallbacks(nodes), "seconds") ? `, ${duration(sum(fallbacks(nodes), "seconds"))} in fallbacks` : ""),
    duration,
    row,
    ["time", (column) => sum(column, "seconds")],
    ["cpu", (column) => sum(fallbacks(column), "seconds")],
  );
  addRow(`Values alive at once: ${size(peak.alive ?? 0)} at the peak`, size, row, [
    "alive",
    (column) => most(column, "alive").alive ?? 0,
  ]);
  addRow(`Data transfers between the CPU and the device: ${number(sum(nodes, "copies"))}`, number, 16, [
    "transfers",
    (column) => sum(column, "copies"),
  ]);
  const axis = `nodes in execution order, 1 to ${number(nodes.length)}${each > 1 ? `; ${each} to a bar` : ""}`;
  chart.append(svg("text", { x: (left + width) / 2, y: bottom + 18, "text-anchor": "middle" }, axis));
  chart.setAttribute("viewBox", `0 0 ${width} ${bottom + 24}`);

  const hint = "Point at a bar to name its slowest node, or click to draw it.";
  const caption = el("p", { class: "caption" }, hint);
  const inspector = el("div", { class: "inspector" });
  const nodeAt = (event) => {
    const box = chart.getBoundingClientRect();
    const column = columns[Math.floor((((event.clientX - box.left) / box.width) * width - left) / pitch)];
    return column && most(column, "seconds");
  };
  chart.onmousemove = (event) => {
    const node = nodeAt(event);
    caption.textContent = node ? `${node.op} ${node.path}: ${costsOf(node).join(", ")}` : hint;
  };
  chart.onclick = (event) => inspector.replaceChildren(nodeAt(event) ? drawNode(nodeAt(event)) : "");
  section.append(el("div", { class: "scroll" }, chart), caption, inspector, highlights(nodes, peak));
}

const costsOf = ({ seconds, alive }) =>
  [seconds !== null && `${duration(seconds)} on this CPU`, alive !== null && `${size(alive)} alive`].filter(
    Boolean,
  );

function highlights(nodes, peak) {
  const byOperator = new Map();
  for (const { op, seconds } of nodes) if (seconds) byOperator.set(op, (byOperator.get(op) ?? 0) + seconds);
  const slowest = [...byOperator].sort((a, b) => b[1] - a[1]).slice(0, PROFILE.slowest);
  const listed = slowest.map(([op, seconds]) => `${op} ${duration(seconds)}`).join(", ");
  return el(
    "div",
    { class: "highlights" },
    listed && el("p", {}, `The operators that took longest on this CPU: ${listed}.`),
    peak.alive > 0 && el("p", {}, `The peak is at ${peak.op} `, el("code", {}, peak.path), "."),
  );
}
