FROM node:24.11.1-bookworm-slim

# Agents get the toolchains that are on PATH. Add those that your repositories need to this list.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl git git-lfs openssh-client \
  && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund && npm cache clean --force
COPY bin bin
COPY scripts/bootstrap scripts/bootstrap
COPY deploy/worker-health deploy/worker-health
COPY activities activities
COPY adapters adapters
COPY config config
COPY core core
COPY operator operator
COPY simulator simulator
COPY webhooks webhooks
COPY worker worker
COPY workflows workflows

# A new volume takes its owner from the folder that it covers.
RUN install -d -o node -g node -m 700 /data
USER node
ENTRYPOINT ["/app/bin/agent-control"]
CMD ["--help"]
