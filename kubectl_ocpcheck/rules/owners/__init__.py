"""Rules about ownerReferences and owner labels."""
