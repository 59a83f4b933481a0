FROM node:20-bookworm AS build
WORKDIR /source
COPY . .
RUN npm ci && npm run build && npm prune --omit=dev

FROM node:20-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/package.json /opt/muster/
COPY --from=build /source/node_modules /opt/muster/node_modules
COPY --from=build /source/dist /opt/muster/dist
RUN chmod +x /opt/muster/dist/cli/main.js \
  && ln -s /opt/muster/dist/cli/main.js /usr/local/bin/muster \
  && install -d -o node -g node /data /data/home
USER node
ENV MUSTER_HOME=/data/home
WORKDIR /data
EXPOSE 7420
# tini passes signals on, and collects the processes that agents' commands leave behind.
ENTRYPOINT ["tini", "--"]
CMD ["muster", "serve", "--host", "0.0.0.0", "--dir", "/data/project"]
