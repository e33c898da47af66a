const COLUMN_PX = 6
const STRIP_PX = 52

// `strip` has a letter for each level of each column, and one for time that is not counted. "A" is none.
function stripOf(strip, { colours, full }) {
  const kinds = colours.length + 1
  const canvas = el("canvas", { width: (strip.length / kinds) * COLUMN_PX, height: STRIP_PX })
  const pen = canvas.getContext("2d", { willReadFrequently: true })
  for (let column = 0; column < strip.length / kinds; column++) {
    const counts = Array.from({ length: kinds }, (_, kind) => strip.charCodeAt(column * kinds + kind) - 65)
    const unit = STRIP_PX / Math.max(full, counts.reduce((sum, count) => sum + count))
    let y = STRIP_PX
    counts.forEach((count, kind) => {
      if (!count) return
      pen.fillStyle = colours[kind] ?? hatching(pen)
      pen.fillRect(column * COLUMN_PX, (y -= count * unit), COLUMN_PX, count * unit)
    })
  }
  return canvas
}

function hatching(pen) {
  if (!pen.hatching) {
    const tile = el("canvas", { width: 8, height: 8 }).getContext("2d")
    tile.fillStyle = "rgba(125,138,151,0.7)"
    for (let at = 0; at < 8; at++) tile.fillRect(at, 7 - at, 2, 1)
    pen.hatching = pen.createPattern(tile.canvas, "repeat")
  }
  return pen.hatching
}

function clockOf([from, to], width) {
  const step = [1, 2, 3, 4, 6, 12].find((hours) => (width * hours) / (to - from) >= 46) ?? 12
  const hours = Array.from({ length: to - from + 1 }, (_, index) => from + index).filter((hour) => hour % step === 0)
  return hours.map((hour) =>
    el("small", { style: { left: `${(100 * (hour - from)) / (to - from)}%` } }, `${String(hour).padStart(2, "0")}:00`))
}

export default function ({ data, parentElement, setTriggerValue }) {
  const given = JSON.parse(data.json)
  const { days, hours } = given
  const holder = parentElement.querySelector(".hb-days") ?? parentElement.appendChild(el("div", { className: "hb-days" }))
  const row = (day) => {
    const open = (event, minute) => openInPlace(event, () => setTriggerValue("open", { day: day.key, minute }))
    const minuteAt = (event) => 60 * (hours[0] + ((hours[1] - hours[0]) * event.offsetX) / event.currentTarget.clientWidth)
    const strip = day.strip
      ? el("a", { href: day.link, tabIndex: -1, className: "hb-strip", onclick: (event) => open(event, minuteAt(event)),
          attributes: { "aria-hidden": true } }, stripOf(day.strip, given))
      : el("small", {}, "The start is unknown, so it has no place on the clock.")
    return el("tr", {},
      el("td", {}, el("a", { href: day.link, onclick: (event) => open(event, null) }, day.title), el("small", {}, day.about)),
      el("td", { className: "hb-wide" }, strip),
      el("td", { className: day.high == null ? "hb-hint" : "", title: day.why }, day.high_text, el("small", {}, day.high_detail)))
  }
  const rows = days.map((day) => [day, row(day)]).reverse()
  const clock = el("div", { className: "hb-clock" })

  function show() {
    const address = new URL(location.href)
    const order = address.searchParams.get("order") === "high" ? "high" : "date"
    const heading = (title, field) => {
      const resort = () => {
        address.searchParams.set("order", field)
        history.replaceState(history.state, "", address)
        show()
      }
      return el("th", { attributes: { "aria-sort": field === order ? "descending" : "none" } }, el("button", { onclick: resort }, title))
    }
    const sorted = order === "high" ? rows.toSorted(([a], [b]) => (b.high ?? -1) - (a.high ?? -1)) : rows
    holder.replaceChildren(el("table", { className: "hb-table" },
      el("thead", {}, el("tr", {}, heading("Day", "date"), el("th", {}, clock), heading("High", "high"))),
      el("tbody", {}, sorted.map(([, line]) => line))))
  }
  show()
  const resizing = new ResizeObserver(() => clock.replaceChildren(...clockOf(hours, clock.clientWidth)))
  resizing.observe(clock)
  return () => resizing.disconnect()
}
