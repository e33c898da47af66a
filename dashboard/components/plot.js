// The Plotly template, taken from the page's theme each time that a chart is drawn.
function template(node) {
  const token = (name) => getComputedStyle(node).getPropertyValue(`--st-${name}`).trim()
  const [ink, faint] = [token("text-color"), "rgba(125,138,151,0.2)"]
  const axis = {
    gridcolor: faint, linecolor: faint, zeroline: false, automargin: true, fixedrange: true,
    ticks: "", ticklabelstandoff: 6, title: { font: { size: 13 }, standoff: 10 },
  }
  return {
    layout: {
      font: { family: token("font"), size: 12.5, color: ink },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      colorway: token("chart-categorical-colors").split(",").map((colour) => colour.trim()),
      margin: { l: 8, r: 8, t: 8, b: 8 },
      xaxis: { ...axis, showgrid: false },
      yaxis: axis,
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
      hoverlabel: {
        bgcolor: token("background-color"), bordercolor: "rgba(125,138,151,0.6)", align: "left",
        font: { family: token("font"), color: ink },
      },
      annotationdefaults: { showarrow: false },
    },
  }
}

function widthOf(node, layout) {
  const narrowest = layout.meta?.narrowest ?? 0
  node.classList.toggle("hb-scrolls", node.clientWidth < narrowest)
  return Math.max(node.clientWidth, narrowest) || undefined
}

async function draw(node, { figure, alt, plotlyUrl }) {
  node.style.minHeight = `${figure.layout.height ?? 360}px`
  node.setAttribute("role", "img")
  node.setAttribute("aria-label", alt)
  const Plotly = await loadPlotly(plotlyUrl)
  if (!node.isConnected) return
  const layout = { height: 360, ...figure.layout, width: widthOf(node, figure.layout), template: template(node) }
  await Plotly.react(node, figure.data, layout, { displayModeBar: false, doubleClick: false, showTips: false })
  node.dataset.drawn = alt
  if (!node.resizing) {
    node.resizing = new ResizeObserver(() => {
      const width = node.layout && widthOf(node, node.layout)
      if (width && width !== node.layout.width) Plotly.relayout(node, { width })
    })
    node.resizing.observe(node)
  }
}

function erase(node) {
  node.resizing?.disconnect()
  window.Plotly?.purge(node)
}
