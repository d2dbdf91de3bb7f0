"""An audit's answer, in a few short paragraphs."""

from drotheory.bounds.printing import outwards
from drotheory.files import audits
from drotheory.files.audits import Audit
from drotheory.report import audit_step


def headline(audit: Audit) -> list[str]:
    """Whether Theorem 1 matched, what is certified, and which of the paper's bounds say nothing."""
    if audits.leak(audit):
        return [audit_step.paragraph(audit), _withheld(audit)]
    return [audit_step.paragraph(audit), _certified(audit), _paper(audit)]


def _withheld(audit: Audit) -> str:
    run, leak = audit["run"], audits.leak(audit)
    m, shared, repeated = run["test_size"], run["shared_examples"], run.get("repeated_examples", 0)
    in_training = f"{shared:,} of the {m:,} test examples {'is' if shared == 1 else 'are'}"
    in_training += " in the training data"
    distinct = f"only {m - repeated:,} of the {m:,} test examples are distinct"
    if leak == "unjudged":
        return (
            f"Nothing is certified: {in_training if shared else distinct}. This audit is too old "
            "to tell whether new draws would repeat that often, so run it again."
        )
    n = run["train_size"]
    cause = (
        f"{in_training if leak == 'shared' else distinct}. New draws would not repeat that often, "
        f"to judge by the {n:,} training examples, of which "
        f"{n - run['repeated_in_training']:,} are distinct."
    )
    if leak == "altered":
        cause = (
            f"about {run['altered_examples']:,} of the {m:,} test examples look like altered "
            "copies of training examples, as after rounding, rescaling or augmentation. New draws "
            "would not lie that near, to judge by how near the examples of each part lie."
        )
    return (
        f"Nothing is certified: {cause} Every bound from the test data is withheld, and the test "
        "losses may be too low. Split the data before copying any example, and audit on examples "
        "that training never saw, each once."
    )


def _certified(audit: Audit) -> str:
    run, (low, high) = audit["run"], audit.get("loss_range", (0, 1))
    m, n = run["test_size"], run["checkpoints_planned"]
    mean, tail = audit["sets"]["mean"], audit["sets"]["cvar"]
    share = f"worst {100 * max(audit['options']['level'], 1 / m):.3g}%"
    if _certificate(mean)["vacuous"]:
        return (
            f"Nothing is certified: on {m:,} test examples, no bound is below the trivial {high:g}."
        )
    text = (
        f"Certified, with probability {audits.confidence(audit)}: on new data, "
        f"{audit['loss']} averages {_at_most(mean)}"
    )
    if _certificate(tail)["vacuous"]:
        text += f". For the {share} of examples, no bound is below the trivial {high:g}."
    else:
        text += f", and over the {share} of examples {_at_most(tail)}."
    if n > 1:
        text += f" That is for the last checkpoint, and allows for a choice among {n}."
    text += f" It needs the {m:,} test examples to be independent draws that chose no setting"
    text += (
        f", and no loss to lie outside [{low:g}, {high:g}]." if audit["loss"] == "the loss" else "."
    )
    if "shared_examples" not in run:
        text += " This audit is too old to have compared them with the training data."
    return text


def _certificate(entry: audits.Set) -> audits.Bound:
    return entry["bounds"]["held_out"][-1]


def _at_most(entry: audits.Set) -> str:
    measured = entry["loss"]["test"][-1]
    return f"at most {outwards(_certificate(entry)['value'], digits=3)} (measured: {measured:.3g})"


def _paper(audit: Audit) -> str:
    sets = list(audit["sets"].values())

    def silent(key: str) -> str:
        labels = [s["label"] for s in sets if s["bounds"][key][-1]["vacuous"]]
        every = f"of the {len(sets)} weight sets"
        if len(labels) in (0, len(sets)):
            return f"nothing for any {every}" if labels else f"something for each {every}"
        return f"nothing for {len(labels)} {every} ({'; '.join(labels)})"

    text = (
        f"Of the paper's bounds, Theorem 3 says {silent('theorem_3')}. "
        f"With Theorem 4 for its complexity, it says {silent('theorem_3_by_4')}."
    )
    nothing = []
    for key, found in audit["estimates"].items():
        name = key.replace("_", " ").title()
        if forms := [form for form, bound in found["bounds"].items() if not bound["vacuous"]]:
            text += f" {name} says something in its {' and '.join(forms)} form, but on estimates."
        else:
            nothing.append(name)
    if nothing:
        verb = "say" if len(nothing) > 1 else "says"
        text += f" With estimated constants, {' and '.join(nothing)} {verb} nothing."
    return text
