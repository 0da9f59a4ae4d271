from covary.checks.causal_diagram import Adjustment
from covary.models.fit import Fit
from covary.report.dag import judgement_verdict


def word(finding: Adjustment, fit: Fit) -> tuple[str, str]:
    verdict = judgement_verdict(finding.judgement, titles_of(fit))
    return verdict.title, verdict.text


def titles_of(fit: Fit) -> dict[str, str]:
    encodings = [fit.design.outcome.encoding, *fit.design.encodings.values()]
    return {encoding.source.name: encoding.source.title for encoding in encodings}
