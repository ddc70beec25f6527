---
# CHANGELOG.md is written for people, and not generated from these entries.
changes_file: changelog.yaml
changes_format: combined
keep_fragments: false
notesdir: fragments
title: unstick.mco
use_fqcn: true
