# The image holds one static binary and its licence notices, which are made first:
#
#   CGO_ENABLED=0 go build -o bin/ ./cmd/hookgauge
#   go run ./internal/archive bin/archive
#   cp /etc/ssl/certs/ca-certificates.crt bin/    # for https endpoints
#   docker build -t hookgauge .
FROM scratch
# The brackets make the certificates optional. Without them, mount a bundle at this path.
COPY bin/hookgauge bin/ca-certificates.cr[t] /
COPY LICENSE bin/archive/THIRD_PARTY_NOTICES.txt /licenses/
ENV SSL_CERT_FILE=/ca-certificates.crt
# Copying a file is the one way, without a shell, to make a folder that the user owns.
COPY --chown=65532:65532 LICENSE /data/
USER 65532:65532
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["/hookgauge"]
CMD ["reference", "receiver", "--listen", "0.0.0.0:8080"]
