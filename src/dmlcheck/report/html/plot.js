// Each node's worst error as a multiple of its tolerance, on a log scale. Above 1 fails.

const PLOT = { width: 1100, height: 270, left: 112, right: 14, top: 14, bottom: 36, lowest: -4, highest: 4 };

function drawPlot(section, nodes) {
  const tried = nodes.filter((node) => node.error !== null || node.device === "failed");
  if (!tried.length) {
    section.append(el("p", { class: "caption" }, "No node's values were compared."));
    return;
  }
  const { width, height, left, right, top, bottom, lowest, highest } = PLOT;
  // A row below the scale holds the exact results, and a row above it the failures that have no number.
  const [exact, noNumber] = [lowest - 1, highest + 1];
  const x = (node) => left + ((node.index + 0.5) / nodes.length) * (width - left - right);
  const y = (level) => top + ((noNumber - level) / (noNumber - exact)) * (height - top - bottom);
  const levelOf = ({ error }) => {
    if (error === null || error === Infinity) return noNumber;
    return error === 0 ? exact : Math.max(lowest, Math.min(highest, Math.log10(error)));
  };

  const chart = svg("svg", {
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": "Error against tolerance",
  });
  chart.append(
    svg("rect", { class: "beyond", x: left, y: top, width: width - left - right, height: y(0) - top }),
  );
  const ticks = [
    [exact, "exact"],
    [lowest, "\u2264 0.0001\u00d7"],
    [-2, "0.01\u00d7"],
    [0, "tolerance"],
    [2, "100\u00d7"],
    [highest, "\u2265 10,000\u00d7"],
    [noNumber, "other failure"],
  ];
  for (const [level, label] of ticks) {
    chart.append(
      svg("line", {
        class: level ? "grid" : "limit",
        x1: left,
        x2: width - right,
        y1: y(level),
        y2: y(level),
      }),
      svg("text", { x: left - 10, y: y(level) + 4, "text-anchor": "end" }, label),
    );
  }
  const axis = `nodes in execution order, 1 to ${number(nodes.length)}`;
  chart.append(svg("text", { x: (left + width) / 2, y: height - 6, "text-anchor": "middle" }, axis));

  const failed = (node) => node.device === "failed";
  for (const node of tried.sort((a, b) => failed(a) - failed(b))) {
    const radius = failed(node) ? 6 : tried.length > 500 ? 2 : 4;
    const result = node.error === null ? "failed" : `${ratio(node.error)} \u00d7 tolerance`;
    const label = svg("title", {}, `${node.op} ${node.path}: ${result}`);
    chart.append(svg("circle", { class: node.device, cx: x(node), cy: y(levelOf(node)), r: radius }, label));
  }
  section.append(el("div", { class: "scroll" }, chart));
}
