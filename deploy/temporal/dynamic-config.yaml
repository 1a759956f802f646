# The server calls nobody to look for updates.
frontend.enableServerVersionCheck:
  - value: false
