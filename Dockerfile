# The operator as an image, for `operator.image`. Run `npm ci` first: it builds dist/operator.js.
ARG NODE_IMAGE=docker.io/library/node:24-slim
FROM ${NODE_IMAGE}
COPY dist/operator.js /opt/spark-operator/operator.js
USER 65534
ENTRYPOINT ["node", "/opt/spark-operator/operator.js"]
