export default function ({ data, parentElement, setTriggerValue }) {
  const node = parentElement.querySelector(".hb-plot") ?? parentElement.appendChild(el("div", { className: "hb-plot" }))
  const chart = JSON.parse(data.json)
  node.classList.toggle("hb-clickable", chart.clickable)
  draw(node, chart).then(() => {
    if (!chart.clickable || !node.on) return
    node.removeAllListeners("plotly_click")
    node.on("plotly_click", ({ points }) => setTriggerValue("clicked", points[0].customdata))
  })
  return () => erase(node)
}
