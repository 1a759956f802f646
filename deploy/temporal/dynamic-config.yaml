# The server calls nobody to look for updates.
frontend.enableServerVersionCheck:
  - value: false
# One repository's backlog must not keep another's tasks waiting. Tasks from before fairness are still handed out.
matching.enableFairness:
  - value: true
matching.enableMigration:
  - value: true
