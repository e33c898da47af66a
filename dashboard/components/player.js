// Shows a few segments of a session: their scores and, for those who may listen, their sound.
class Player {
  constructor(onPlayhead) {
    this.onPlayhead = onPlayhead
    this.node = el("section", { className: "hb-player", hidden: true, attributes: { "aria-label": "Chosen moment" } })
  }

  async open(momentUrl, from, to, about) {
    this.stop()
    const { signal } = (this.loading = new AbortController())
    const problem = el("p", { className: "hb-problem", attributes: { role: "alert" } })
    try {
      const query = new URLSearchParams({ onset_s: from, offset_s: to, about })
      const moment = await (await fetched(`${momentUrl}&${query}`, { signal })).json()
      this.show(moment, problem, (at) => this.open(momentUrl, at + 0.01, at + 0.02, ""))
      this.audio?.playClip(moment.clip)
    } catch (error) {
      if (signal.aborted) return
      problem.textContent = error.message
      this.node.replaceChildren(el("header", {}, problem, this.closeButton()))
      this.node.hidden = false
    }
  }

  show(moment, problem, goTo) {
    const [title, scores, playhead] = [el("strong"), el("div", { className: "hb-scores" }), el("i")]
    const length = moment.offset_s - moment.onset_s
    let shown
    const follow = (seconds) => {
      const at = moment.onset_s + seconds
      const segment = moment.segments.findLast((one) => one.elapsed_s <= at + 1e-3) ?? moment.segments[0]
      playhead.style.left = `${(100 * seconds) / length}%`
      this.onPlayhead(at)
      if (segment === shown) return
      shown = segment
      title.textContent = segment.title
      scores.replaceChildren(...segment.scores.map(scoreBars))
    }
    const step = (name, at) => el("button", { onclick: () => goTo(at), disabled: at == null }, name)
    const header = el("header", {}, title, step("‹ Earlier", moment.earlier_s), step("Later ›", moment.later_s), this.closeButton())
    this.node.replaceChildren(header, el("div", { className: "hb-moment" }, moment.clip && this.sound(moment, playhead, follow, problem), scores))
    this.node.hidden = false
    follow(0)
  }

  sound(moment, playhead, follow, problem) {
    const audio = (this.audio = clipAudio((error) => {
      problem.textContent = error.message
      this.node.querySelector(".hb-sound").replaceChildren(problem)
    }))
    const tick = () => {
      if (audio !== this.audio) return
      follow(audio.currentTime)
      if (!audio.paused) requestAnimationFrame(tick)
    }
    audio.onplay = audio.onseeked = tick
    const seek = (event) => {
      audio.currentTime = (event.offsetX / event.target.clientWidth) * (moment.offset_s - moment.onset_s)
    }
    const picture = el("img", { src: moment.spectrogram, alt: "Spectrogram", onclick: seek })
    const scale = el("div", {}, ["8 kHz", "4", "0"].map((text) => el("span", {}, text)))
    return el("div", { className: "hb-sound" }, el("div", { className: "hb-spectrogram" }, picture, scale, playhead), audio)
  }

  closeButton() {
    const close = () => {
      this.stop()
      this.node.hidden = true
      this.onPlayhead(null)
    }
    return el("button", { onclick: close, attributes: { "aria-label": "Close" } }, "✕")
  }

  stop() {
    this.loading?.abort()
    this.audio?.forget()
    this.audio = null
  }
}

function scoreBars(scores) {
  const bar = ({ name, score, colour, chosen }) =>
    el("div", { className: chosen ? "hb-score hb-chosen" : "hb-score" },
      el("span", {}, name),
      el("span", { className: "hb-track" }, el("i", { style: { width: `${100 * score}%`, background: colour } })),
      el("span", {}, score.toFixed(2)))
  return el("div", {}, scores.map(bar))
}
