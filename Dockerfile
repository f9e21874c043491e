ARG GO_IMAGE=golang:1.26

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X source-sqs/internal/cli.version=$VERSION" -o /out/source-sqs . && \
    mkdir -m 1777 /out/tmp

FROM scratch
ARG VERSION=dev
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
COPY LICENSE /LICENSE

# The labels in capitals are for Flow. The codec is not in the environment too: the
# connector detects it, so JSON typed into the image works as well.
LABEL FLOW_RUNTIME_PROTOCOL=capture \
      FLOW_RUNTIME_CODEC=proto \
      CONNECTOR_PROTOCOL=flow-capture \
      org.opencontainers.image.title=source-sqs \
      org.opencontainers.image.description="Moves messages out of Amazon SQS and loses none" \
      org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION

USER 65532:65532
ENTRYPOINT ["/source-sqs"]
