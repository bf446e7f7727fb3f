"""The one way from a text's scores to its verdict, under a policy. It gives no reason, and so costs little."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from conceptx_hub.display import in_a_list
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.rescoring import cut_out, read_without
from conceptx_hub.toxicity.results import Action, Span, Term
from conceptx_hub.toxicity.rules import actions, flagged
from conceptx_hub.toxicity.scoring.preparation import english_only
from conceptx_hub.toxicity.scoring.scorer import Reading, Scorer
from conceptx_hub.toxicity.self_harm import aimed_at_the_author, find_self_harm
from conceptx_hub.toxicity.terms import Terms, strongest_term
from conceptx_hub.toxicity.text.language import is_unread, language_of
from conceptx_hub.toxicity.text.markup import SKIPPABLE, Element, Post, skipped_in
from conceptx_hub.toxicity.text.words import word_spans


@dataclass(frozen=True)
class Judgement:
    toxic: bool
    forced: bool  # Flagged at any threshold: for a blocked term, or a message of self-harm.
    reading: Reading  # Without skipped parts and allowed terms. It gives the toxicity and the words.
    abuse: Reading  # Without a message of self-harm too. It gives the kinds.
    left_out: list[Span | Term]  # Of `abuse`.
    abusive: bool  # The model flags `abuse`.
    blocked: list[Term]
    clearing_term: Term | None  # The allowed term without which the text passes.
    self_harm: list[Span]
    # Run when first asked for, since no flag depends on it. In Python 3.11, threads would queue at a cached_property.
    check_language: Callable[[], tuple[str | None, bool]]
    unread_part: bool = False  # A skipped part is in none of the model's languages.
    skipped_abuse: dict[str, "Judgement"] = field(default_factory=dict)  # By what a reason calls each part.

    @property
    def toxicity(self) -> float:
        return float(self.reading.probabilities[0])

    @property
    def language(self) -> str | None:
        return self.check_language()[0]

    @property
    def unread(self) -> bool:
        """Whether it is in none of the model's languages."""
        return self.check_language()[1]

    @property
    def warnings(self) -> list[str]:
        found = {
            "language": self.unread or self.unread_part,
            "self_harm": self.self_harm,
            "skipped_abuse": self.skipped_abuse,
        }
        return [code for code, there in found.items() if there]

    @property
    def doubted(self) -> bool:
        """Whether it is never removed, however toxic: its author may need help, or its scores may mean nothing."""
        return self.unread or any(one.self_harm for one in (self, *self.skipped_abuse.values()))

    def action(self, manifest: Manifest) -> Action:
        flags = {"toxic": self.toxic, "warned": bool(self.warnings), "doubted": self.doubted}
        return actions(self.reading.probabilities, manifest, **flags).item()


def _check_language(post: Post, languages: list[str]) -> tuple[str | None, bool]:
    language = language_of(post)
    return language.code, is_unread(post, language, languages)


class Judge:
    """`scorer` has the policy's thresholds already. Its terms and its parts to skip are applied here."""

    def __init__(self, scorer: Scorer, policy: Policy | None = None) -> None:
        policy = policy or Policy()
        self.scorer, self._skip = scorer, policy.skip
        self._terms = Terms(policy.allow, policy.block, english=english_only(scorer.manifest))

    def judgements(self, texts: Sequence[str], advance: Callable[[int], object] | None = None) -> Iterator[Judgement]:
        return map(self.of, self.scorer.read(texts, advance))

    def of(self, reading: Reading) -> Judgement:
        whole = self._without(reading)
        skipped = skipped_in(reading.post, self._skip) if self._skip else []
        return self._authors_own(whole, skipped) if skipped else whole

    def _without(self, reading: Reading, skipped: Sequence[Span] = ()) -> Judgement:
        """`reading` lacks the `skipped` parts already."""
        manifest, post = self.scorer.manifest, reading.post
        borrowed = {at for span in skipped for at in range(*span)}
        terms = [one for one in self._terms.find(post) if not borrowed.issuperset(range(one.start, one.end))]
        message = [span for span in find_self_harm(post) if not borrowed.issuperset(range(*span))]
        allowed, blocked = [term for term in terms if not term.blocked], [term for term in terms if term.blocked]

        left_out: list[Span | Term] = [*skipped, *allowed]
        [counted] = read_without(self.scorer, [(reading, left_out)]) if allowed else [reading]
        # Without flagging concepts a threshold is the only rule, and so self-harm flags nothing.
        forced = bool(blocked or (message and manifest.flagging_concepts))
        abusive = bool(flagged(counted.probabilities, manifest))
        cleared = allowed and not abusive and flagged(reading.probabilities, manifest)
        toxic, abuse = abusive or forced, counted
        if message:
            left_out += aimed_at_the_author(post, message)
            [abuse] = read_without(self.scorer, [(reading, left_out)])
            abusive = toxic and bool(flagged(abuse.probabilities, manifest))
        own_words = Post(cut_out(post.given, skipped)[0]) if skipped else post
        return Judgement(
            toxic=toxic,
            forced=forced,
            reading=counted,
            abuse=abuse,
            left_out=left_out,
            abusive=abusive,
            blocked=blocked,
            clearing_term=strongest_term(reading, allowed) if cleared and not message else None,
            self_harm=message,
            check_language=cache(partial(_check_language, own_words, manifest.languages)),
        )

    def _authors_own(self, whole: Judgement, skipped: Sequence[Element]) -> Judgement:
        """Judge what is left. The skipped parts are judged too, so that marking abuse as borrowed hides nothing."""
        text, kinds = whole.reading.text, list(dict.fromkeys(part.kind for part in skipped))
        spans = [Span(start, end) for _, start, end in skipped]
        if not word_spans(Post(cut_out(text, spans)[0]).visible()) and kinds != ["links"]:
            return whole  # With no words of their own, the author says this.
        [rest] = read_without(self.scorer, [(whole.reading, spans)], keep_words=False)
        own = self._without(rest, spans)
        # Each kind's parts, with the line break or space after each, so that together they are no longer than the text.
        apart = [
            "".join(text[start : end + text[end : end + 1].isspace()] for its, start, end in skipped if its == kind)
            for kind in kinds
        ]
        parts = zip(kinds, map(self._without, self.scorer.read(apart)), strict=True)
        abuse = {f"{SKIPPABLE[kind].capitalize()} in it": part for kind, part in parts if part.toxic or part.self_harm}
        if not abuse and whole.toxic and not own.toxic:
            abuse = {f"Read with {in_a_list(map(SKIPPABLE.__getitem__, kinds))} that it holds, it": whole}
        return replace(own, skipped_abuse=abuse, unread_part=whole.unread and not (own.unread or own.toxic))
