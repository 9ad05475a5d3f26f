FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -tags kustomize_disable_go_plugin_support \
    -ldflags "-s -w -X main.version=$VERSION" -o /slipway .

# Alpine has the root certificates, and wget for health checks.
FROM alpine:3.22
RUN adduser -D -u 10001 slipway
COPY --from=build /slipway /usr/local/bin/slipway
USER 10001
WORKDIR /home/slipway
ENTRYPOINT ["slipway"]
CMD ["worker"]
