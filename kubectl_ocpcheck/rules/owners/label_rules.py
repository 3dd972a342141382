"""The owner label rules, as `explain` and the reference describe them."""

from kubectl_ocpcheck.model.finding import Bug, Rule

MARKETPLACE_BUG = Bug("BZ 1723672", "4.2")

WRONG_KIND = Rule(
    "owner-label-wrong-kind",
    "error",
    "Owner labels name an owner other than the true one",
    "Operators find and delete their children by these labels. A mislabelled child is not updated, outlives "
    "its owner, or is deleted along with another owner of that name.",
    "Replace the labels with those of the true owner, all in one patch.",
    "when the named owner is provably absent; otherwise a warning",
    "safe for marketplace labels when the named owner is provably absent; otherwise unsafe (changes what the "
    "operator deletes)",
    MARKETPLACE_BUG,
)
SELECTOR = Rule(
    "owner-label-selector",
    "warning",
    "A Deployment's selector has the label of the wrong kind of owner",
    "The selector cannot be changed, and changing only the pods' labels or the Service's selector "
    "cuts traffic.",
    "Once the operator is fixed, delete the Deployment and its Service so that it makes them again.",
    bug=MARKETPLACE_BUG,
    tabular=False,
)
DANGLING = Rule(
    "owner-label-dangling",
    "warning",
    "Owner labels name an owner that is gone",
    "The object is a leftover. OLM deletes some kinds of these and leaks others; a marketplace leftover may "
    "still serve a catalog.",
    "Check whether anything uses the object, and delete it by hand if not.",
)
INCOMPLETE = Rule(
    "owner-label-incomplete",
    "info",
    "Only part of a set of owner labels is there",
    "The operator selects on the whole set, so it does not see this object as its own.",
    "Add the missing labels, or remove the rest if the object has no such owner.",
)
