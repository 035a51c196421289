"""Two whole scripts and their ports, compared variable by variable."""

import pytest

import parity


@pytest.mark.parametrize("post", ["post1", "post2"])
def test_post(post):
    parity.scripts(f"scripts/{post}.R", f"scripts/{post}.py")
