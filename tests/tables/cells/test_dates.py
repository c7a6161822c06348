from datetime import datetime

import pytest

from polyarm.core.errors import InputError


@pytest.mark.parametrize(
    ("spelling", "hour"),
    [(day, 0) for day in ("2024-01-31", "2024/01/31", "31/01/2024", "1/31/2024", "1/31/24", "31.01.2024")]
    + [(day, 0) for day in ("31 Jan 2024", "January 31, 2024", "31-Jan-2024")]
    + [(time, 14) for time in ("2024-01-31T14:00:00Z", "2024-01-31 15:00:00.000+01:00", "1/31/2024 2:00 PM")],
)
def test_dates_are_read_in_their_usual_spellings(read, spelling, hour):
    assert read(f'day,n\n"{spelling}",1\n').features(["day"])["day"][0] == datetime(2024, 1, 31, hour)


def test_dates_that_could_be_either_way_round_are_refused(read):
    with pytest.raises(InputError, match=r"row 2: '01/02/2024' .* day or the month first"):
        read("day,n\n01/02/2024,1\n03/02/2024,1\n").features(["day"])
