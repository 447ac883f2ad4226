"""What text means: normalising, anchors, neighbours, the judge, secrets and embedders."""
