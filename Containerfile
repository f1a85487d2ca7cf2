# .ci/container.sh lays out each platform's files and builds this.
FROM scratch
ARG TARGETARCH
COPY ${TARGETARCH}/ /
LABEL org.opencontainers.image.title=signoff org.opencontainers.image.licenses="Apache-2.0 AND GPL-2.0-only AND MPL-2.0"
ENV PATH=/usr/local/bin:/bin HOME=/home/signoff
USER 65532:65532
WORKDIR /home/signoff
# No ENTRYPOINT: GitLab and Jenkins start a shell in the image.
CMD ["signoff", "--help"]
