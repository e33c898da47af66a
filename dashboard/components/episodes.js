export default function ({ data, parentElement, setTriggerValue }) {
  const { episodes } = JSON.parse(data.json)
  const holder = parentElement.querySelector(".hb-episodes") ?? parentElement.appendChild(el("div", { className: "hb-episodes" }))
  const status = el("p", { className: "hb-hint", attributes: { role: "status" } })
  const audio = clipAudio((error) => {
    status.textContent = error.message
    audio.hidden = true
  }, { controls: true, hidden: true })
  const row = ({ when, link, clip, length, sounds }) => {
    const play = () => {
      status.textContent = `From ${when}`
      audio.hidden = false
      audio.playClip(clip)
    }
    const open = (event) => openInPlace(event, () => setTriggerValue("open", link))
    return el("tr", {},
      el("td", {},
        clip && el("button", { onclick: play, className: "hb-play", attributes: { "aria-label": `Listen to ${when}` } }, "▶\uFE0E"),
        el("a", { href: link, onclick: open }, when)),
      el("td", {}, length),
      el("td", { className: "hb-wide" }, sounds.map(([name, colour]) => swatch(name, colour))))
  }
  const head = el("tr", {}, ["When", "High chaos", "What was heard"].map((heading) => el("th", {}, heading)))
  holder.replaceChildren(el("table", { className: "hb-table" }, el("thead", {}, head), el("tbody", {}, episodes.map(row))), status, audio)
  return () => audio.forget()
}
