# The configuration of docker-compose.yml's `serve` and workers. Put your repositories here.
repos: [OWNER/NAME]

# All workers together, and each one.
limits: { sessions: 4 }
host: { capacity: 2 }

# These match docker-compose.yml, which decides what is reachable from outside.
listen: { webhooks: "0.0.0.0:7410", api: "0.0.0.0:7411" }
temporal: { address: "temporal:7233", namespace: control }
data_dir: /data
