from hypothesis import given
from hypothesis import strategies as st

from wholeword.text.case import forms_of, other_forms


@given(st.from_regex(r" ?[aAbßİ1'’]{0,4}", fullmatch=True), st.integers(0, 4))
def test_other_forms_are_all_the_forms_that_begin_so(token, typed):
    expected = [form for form in forms_of(token) if form != token and form.startswith(token[:typed])]
    assert other_forms(token, token[:typed]) == expected
