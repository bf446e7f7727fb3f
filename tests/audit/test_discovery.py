from conceptx_hub.audit.discovery import Blame, group_by_meaning, titled_by_weight


def test_words_are_grouped_by_meaning_into_disjoint_sets():
    insults = ["idiot", "stupid", "moron", "dumb", "fool", "imbecile"]
    faiths = ["muslim", "christian", "catholic", "jewish", "islam", "church"]
    mixed = [word for pair in zip(insults, faiths, strict=True) for word in pair]
    assert group_by_meaning(mixed) == {"idiot, stupid, moron": insults, "muslim, christian, catholic": faiths}


def test_stop_words_go_and_the_most_blamed_come_first():
    blame = Blame.of([(0, ["the", "clown", "don't", "you're"]), (1, ["fool", "2024"]), (2, ["fool"])])
    assert blame.words() == ["fool", "clown"]


def test_a_set_is_titled_by_the_words_that_carry_its_figures():
    texts = ["changs, black", "sara, white, black", "buffs, white, black", "black", "white", "women", "women"]
    blame = Blame.of(enumerate([["changs"], ["sara"], ["buffs"], ["black"], ["white"], ["women"]]))
    assert list(titled_by_weight({"": blame.words()}, texts, range(6), blame)) == ["black, white, women"]
