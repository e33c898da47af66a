// A confusion matrix. For those who may listen, a cell plays examples of what is in it.
export default function ({ data, parentElement }) {
  const { classes, rows } = JSON.parse(data.json)
  const problem = el("p", { className: "hb-alert", attributes: { role: "alert" } })
  const audio = clipAudio((error) => (problem.textContent = error.message))
  const examples = el("div", { className: "hb-examples" })

  function play(clip, button) {
    for (const other of button.parentElement.children) other.setAttribute("aria-pressed", other === button)
    problem.textContent = ""
    audio.playClip(clip.url)
  }

  function open(title, clips) {
    const buttons = clips.map((clip, index) => el("button", { onclick: () => play(clip, buttons[index]) }, clip.name))
    examples.replaceChildren(el("strong", {}, title), el("div", {}, buttons), audio, problem)
    buttons[0].click()
  }

  const cell = ({ count, share, clips }, row, column) => {
    const title = `Labelled ${classes[row]}, model said ${classes[column]}: ${count.toLocaleString("en")}`
    const text = [count.toLocaleString("en"), el("small", {}, count ? `${Math.round(100 * share)}%` : "\u00a0")]
    const background = `rgba(${row === column ? "42,127,150" : "203,59,47"},${count ? 0.07 + 0.48 * share : 0})`
    const listen = { onclick: () => open(title, clips), title: "Listen", attributes: { "aria-label": title } }
    return el("td", { style: { background } }, clips.length ? el("button", listen, text) : text)
  }
  const table = el("table", {},
    el("tr", {}, el("th"), el("th", { colSpan: classes.length, className: "hb-hint" }, "The model said")),
    el("tr", {}, el("th", { className: "hb-hint" }, "Labelled"), classes.map((name) => el("th", { scope: "col" }, name))),
    rows.map((cells, row) => el("tr", {}, el("th", { scope: "row" }, classes[row]), cells.map((one, column) => cell(one, row, column)))))
  parentElement.querySelector(".hb-confusion")?.remove()
  parentElement.append(el("div", { className: "hb-confusion" }, table, examples))
  return () => audio.pause()
}
