"""Every word on the parent's sheet, in each of LANGUAGES. No native speaker has reviewed the Spanish."""

from dataclasses import dataclass
from datetime import date, time

from babel.dates import format_date, format_time
from babel.lists import format_list
from babel.numbers import format_decimal
from babel.units import format_unit

from core.data.goals import ClockHours
from core.data.measures import LEVEL_WORDS
from core.errors import HubbubError

LANGUAGES = {"en": "English", "es": "Español"}
_LOCALES = {"en": "en_GB", "es": "es"}

WORDS = {
    "title": ("The sounds of your home", "Los sonidos de su hogar"),
    "family": ("Family {}", "Familia {}"),
    "days": ("{} days, from {} to {}", "{} días, del {} al {}"),
    "simulated": ("An example: this is not a real family", "Un ejemplo: no es una familia real"),
    "when": ("{}, in {} moments,", "{}, en un ambiente {},"),
    "during": ("during “{}”", "durante «{}»"),
    "from to": ("from {} to {}", "de {} a {}"),
    "before and now": ("{} before, {} now", "{} antes, {} ahora"),
    "only before": ("{} so far", "{} hasta ahora"),
    "only now": ("{} now", "{} ahora"),
    "lower": ("lower now than before", "ahora menos que antes"),
    "higher": ("higher now than before", "ahora más que antes"),
    "same": ("about the same as before", "más o menos igual que antes"),
    "too early": ("too early to say", "aún es pronto para saberlo"),
    "before": ("Before", "Antes"),
    "now": ("Now", "Ahora"),
    "since": ("since {}", "desde el {}"),
    "starting": ("starting on {}", "a partir del {}"),
    "now is": ("“Now” is {}.", "«Ahora» es el {}."),
    "now are": (
        "“Now” is the average of {} days, up to {}.",
        "«Ahora» es el promedio de {} días, hasta el {}.",
    ),
    "usual": ("Days often differ this much.", "Es una diferencia habitual entre un día y otro."),
    "at most": ("Your aim: {} or less.", "Su meta: {} como máximo."),
    "at least": ("Your aim: {} or more.", "Su meta: {} como mínimo."),
    "plan": ("Your plan: {}", "Su plan: {}"),
    "rough": ("The computer often gets this one wrong.", "La computadora suele equivocarse con este dato."),
    "more goals": ("And {} more. Ask us about them.", "Y {} más. Pregúntenos."),
    "under a minute": ("less than 1 minute", "menos de 1 minuto"),
    "per hour": ("{} an hour", "{} por hora"),
    "day": ("What your baby heard", "Lo que oyó su bebé"),
    "recorded": ("We counted {} of recording.", "Contamos {} de grabación."),
    "recorded daily": (
        "We counted about {} of recording a day.",
        "Contamos al día {} de grabación, en promedio.",
    ),
    "nothing": ("Too little was recorded to show this day.", "Se grabó muy poco para mostrar este día."),
    "without": ("This leaves out {}.", "No se incluye {}."),
    "SLEEP": ("sleep", "el tiempo de sueño"),
    "STEADY_NOISE": ("steady background noise", "el ruido de fondo constante"),
    "CRYING": ("crying", "el llanto"),
    "calmest": (
        "The longest calm stretch was {}, from {}.",
        "El rato tranquilo más largo duró {} (inicio: {}).",
    ),
    "level 0": ("Quiet", "Silencioso"),
    "level 1": ("Gentle", "Suave"),
    "level 2": ("Lively", "Animado"),
    "level 3": ("Very noisy", "Muy ruidoso"),
    "empty": (
        "An empty space was not recorded or counted.",
        "Los espacios vacíos no se grabaron o no se contaron.",
    ),
    "crying": (
        "“Very noisy” includes your baby's own crying.",
        "«Muy ruidoso» incluye el llanto de su bebé.",
    ),
    "question": (
        "What do you notice? Is there anything you would like to try?",
        "¿Qué le llama la atención? ¿Hay algo que le gustaría probar?",
    ),
    "caveat": (
        "Every home is different, and there is no right amount of any sound. A computer worked these numbers "
        "out from the recording, and it can make mistakes. They are not a test or a diagnosis.",
        "Cada hogar es distinto, y no hay una cantidad correcta de ningún sonido. Una computadora calculó "
        "estos números a partir de la grabación, y puede equivocarse. No son un examen ni un diagnóstico.",
    ),
}

MEASURE_WORDS = {
    "chaos_high_share": ("Very noisy time", "Tiempo muy ruidoso"),
    "household_high_share": (
        "Very noisy time, apart from crying,",
        "Tiempo muy ruidoso, sin contar el llanto,",
    ),
    "chaos_medium_share": ("Lively time", "Tiempo animado"),
    "chaos_low_share": ("Gentle sound", "Sonido suave"),
    "chaos_none_share": ("Quiet time", "Tiempo de silencio"),
    "calm_share": ("Calm time", "Tiempo tranquilo"),
    "chaos_mean": ("Bustle", "Ajetreo"),
    "high_bouts": ("Very noisy moments", "Momentos muy ruidosos"),
    "longest_calm_min": ("Longest calm stretch", "Rato tranquilo más largo"),
    "entropy_rate_bits": ("Ups and downs in sound", "Altibajos del sonido"),
    "level_mean_dbfs": ("Loudness", "Volumen"),
    "level_sd_db": ("Changes in loudness", "Cambios de volumen"),
    "level_autocorrelation": ("Steadiness of sound", "Constancia del sonido"),
    "infant_cry_share": ("Crying", "Llanto"),
    "child_voice_share": ("Children's voices", "Voces de niños"),
    "adult_speech_share": ("Adults talking", "Adultos hablando"),
    "tv_share": ("TV", "Televisión"),
    "music_share": ("Music", "Música"),
    "percussive_share": ("Bangs and clatter", "Golpes y ruidos secos"),
    "appliance_share": ("Appliances", "Electrodomésticos"),
    "steady_noise_share": ("Steady background noise", "Ruido de fondo constante"),
    "quiet_share": ("Silence", "Silencio"),
}

# By how a measure's name ends, whatever the lab calls the track.
TRACK_WORDS = {
    "_adult_words_per_hour": ("Words from adults", "Palabras de adultos"),
    "_turns_per_hour": ("Back-and-forth with your baby", "Intercambios con su bebé"),
    "_other_child_vocalisations_per_hour": ("Other children's voices", "Voces de otros niños"),
    "_child_vocalisations_per_hour": ("Your baby's sounds", "Sonidos de su bebé"),
    "_female_adult_vocalisations_per_hour": ("Women talking", "Mujeres hablando"),
    "_male_adult_vocalisations_per_hour": ("Men talking", "Hombres hablando"),
    "_key_child_share": ("Your baby's voice", "La voz de su bebé"),
    "_other_child_share": ("Other children's voices", "Voces de otros niños"),
    "_female_adult_share": ("Women talking", "Mujeres hablando"),
    "_male_adult_share": ("Men talking", "Hombres hablando"),
    "_adult_speech_share": ("Adults talking", "Adultos hablando"),
    "_over_noise_share": ("Talking over TV or noise", "Hablar con televisión o ruido"),
    "_tv_share": ("TV", "Televisión"),
}


@dataclass(frozen=True)
class Language:
    code: str

    @classmethod
    def named(cls, text: str) -> Language:
        wanted = text.strip().lower()
        for code, name in LANGUAGES.items():
            if wanted in (code, name.lower()) or (code, wanted) in (("es", "spanish"), ("es", "espanol")):
                return cls(code)
        raise HubbubError(f"The parent's sheet is not written in '{text}'. Choose en or es.")

    def say(self, key: str, *values: object) -> str:
        return self._own(WORDS[key]).format(*values)

    def measure(self, name: str, title: str = "") -> str:
        """A signal or state that a lab imported keeps the lab's own name, which is in its `title`."""
        if name in MEASURE_WORDS:
            return self._own(MEASURE_WORDS[name])
        overall, _, level = name.rpartition("_in_")
        if level in LEVEL_WORDS:
            what = self.measure(overall, title.rpartition(" in ")[0])
            return self.say("when", what, self.say(f"level {LEVEL_WORDS.index(level)}").lower())
        return next((self._own(words) for end, words in TRACK_WORDS.items() if name.endswith(end)), title)

    def number(self, value: float) -> str:
        return format_decimal(round(value, None if abs(value) >= 10 else 1), locale=self._locale)

    def duration(self, minutes: float) -> str:
        if 0 < minutes < 0.5:
            return self.say("under a minute")
        hours, rest = divmod(round(minutes), 60) if minutes >= 89.5 else (0, round(minutes))
        amounts = [(hours, "duration-hour")] if hours else []
        amounts += [(rest, "duration-minute")] if rest or not hours else []
        return self.listed([format_unit(count, unit, locale=self._locale) for count, unit in amounts])

    def listed(self, items: list[str]) -> str:
        return format_list(items, locale=self._locale)

    def date(self, day: date, *, full: bool = False) -> str:
        short = self._own(("d MMMM", "d 'de' MMMM"))
        return format_date(day, "full" if full else short, self._locale)

    def clock(self, minute: int) -> str:
        moment = time(minute // 60 % 24, minute % 60)
        return format_time(
            moment, self._own(("h:mm a" if moment.minute else "h a", "H:mm")), locale=self._locale
        )

    def hours(self, hours: ClockHours) -> str:
        return self.listed([self.say("from to", *map(self.clock, stretch)) for stretch in hours.stretches])

    @property
    def _locale(self) -> str:
        return _LOCALES[self.code]

    def _own(self, texts: tuple[str, ...]) -> str:
        return texts[list(LANGUAGES).index(self.code)]
