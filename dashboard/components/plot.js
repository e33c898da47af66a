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

// On a clock axis, every second or third label goes until the rest fit. A date under one moves to the next.
function clockTicks({ xaxis, margin, meta }, width) {
  if (!meta?.clock || !width || xaxis.tickvals.length < 2) return {}
  const { tickvals, ticktext, range } = xaxis
  const apart = ((width - margin.l - margin.r) * (tickvals[1] - tickvals[0])) / (range[1] - range[0])
  const step = Math.ceil((7 * ticktext[0].split("<br>")[0].length + 14) / Math.max(apart, 1))
  const kept = tickvals.map((_, index) => index).filter((index) => index % step === 0)
  const text = (index) => {
    const passed = ticktext.slice(Math.max(index - step + 1, 0), index + 1)
    const under = passed.findLast((one) => one.includes("<br>"))?.split("<br>")[1]
    return ticktext[index].split("<br>")[0] + (under ? `<br>${under}` : "")
  }
  return { tickvals: kept.map((index) => tickvals[index]), ticktext: kept.map(text) }
}

async function draw(node, { figure, alt, plotlyUrl }) {
  node.style.minHeight = `${figure.layout.height ?? 360}px`
  node.setAttribute("role", "img")
  node.setAttribute("aria-label", alt)
  const Plotly = await loadPlotly(plotlyUrl)
  if (!node.isConnected) return
  const width = widthOf(node, figure.layout)
  const layout = { height: 360, ...figure.layout, width, template: template(node) }
  node.given = { ...figure.layout, xaxis: { ...figure.layout.xaxis } }
  layout.xaxis = { ...layout.xaxis, ...clockTicks(node.given, width) }
  await Plotly.react(node, figure.data, layout, { displayModeBar: false, doubleClick: false, showTips: false })
  node.dataset.drawn = alt
  if (!node.resizing) {
    node.resizing = new ResizeObserver(() => {
      const width = node.layout && widthOf(node, node.layout)
      if (!width || width === node.layout.width) return
      const ticks = Object.entries(clockTicks(node.given, width)).map(([name, value]) => [`xaxis.${name}`, value])
      Plotly.relayout(node, { width, ...Object.fromEntries(ticks) })
    })
    node.resizing.observe(node)
  }
}

function erase(node) {
  node.resizing?.disconnect()
  window.Plotly?.purge(node)
}
