"""How late a piece of work is, and what that costs."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

MINUTE, HOUR, DAY = 60, 3600, 86400
# How the units begin in Moodle's commonest languages.
UNITS = {
    365 * DAY: r"year|jahr|an[sno]?\b|año|jaar",
    DAY: r"d(ay|[ií]a|ag|n|zi|en)|tag|jour|giorn|дн|день|gün|päiv|일|日|天",
    HOUR: r"h|stund|or[ae]|uur|uren|godz|tim|ч|saat|tun|시간|時間|小[时時]",
    MINUTE: r"min|мин|dk|분|分",
    1: r"s\b|se[ckg]|сек|sn|초|秒",
}


def seconds_in(words: str) -> int | None:
    """Of "2 days 3 hours late". None if it gives no span of time, or a unit is unknown."""
    spans = re.findall(r"(\d{1,9})\s*(\D*)", words.casefold())
    units = [
        next((seconds for seconds, start in UNITS.items() if re.match(start, unit)), 0)
        for _, unit in spans
    ]
    if not spans or not all(units):
        return None
    return sum(int(number) * unit for (number, _), unit in zip(spans, units))


class LatePolicy(NamedTuple):
    """Its members are the lines of the rubric's [late]."""

    penalty_percent: float = 0
    percent_per_day: float = 0
    grace_minutes: float = 0

    @property
    def has_penalty(self) -> bool:
        return bool(self.penalty_percent or self.percent_per_day)

    def days(self, seconds: float | None) -> int | None:
        """Each that has begun after the grace period. None if an unknown delay matters."""
        if seconds is None:
            return None if self.has_penalty and (self.percent_per_day or self.grace_minutes) else 1
        return max(0, math.ceil((seconds - self.grace_minutes * MINUTE) / DAY))

    def percent(self, days: int) -> float:
        return min(100, self.penalty_percent + self.percent_per_day * days) if days else 0
