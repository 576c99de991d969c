from stochloc.golden.search import Found, picks, search


def scripted(answers):
    """A `best` that looks its answer up, and the list of what it was asked."""
    asked = []

    def best(others):
        asked.append(tuple(others))
        return Found(*answers[tuple(others)])

    return best, asked


def test_lines_are_taken_only_while_they_score_over_the_least():
    best, asked = scripted({(): (7, 50), (7,): (3, 10)})
    assert search(best, 10, 4, guess=False) == [Found(7, 50)]
    assert asked == [(), (7,)]


def test_nothing_is_scanned_for_no_talkers():
    assert search(scripted({})[0], 10, 0, guess=True) == []


def test_the_first_line_is_found_again_once_a_second_is_sure():
    best, asked = scripted({(): (7, 50), (7,): (3, 20), (3,): (8, 40), (8, 3): (4, 15)})
    assert search(best, 10, 3, guess=False) == [Found(8, 40), Found(3, 20), Found(4, 15)]
    assert len(asked) == 4


def test_guesses_take_nothing_from_the_sure_lines_and_need_some_score():
    best, _ = scripted({(): (7, 50), (7,): (3, 1), (7, 3): (0, 0)})
    assert search(best, 10, 4, guess=True) == [Found(7, 50), Found(3, 1)]


def test_picks_come_strongest_first_and_once_each_without_the_withdrawn():
    found = [Found(1, 100, 25), Found(2, 0), Found(3, 300), Found(1, 50)]
    assert [(p.line, p.score, p.quiet) for p in picks(found, 100)] == [
        (3, 0.75, 0),
        (1, 0.5, 0.25),
    ]
