# The build context is a folder that holds the .deb, such as build/packages.
ARG BASE=ubuntu:22.04
FROM ${BASE}

RUN --mount=type=bind,target=/packages \
    apt-get update && \
    apt-get install --yes --no-install-recommends /packages/grotto_*.deb && \
    rm -rf /var/lib/apt/lists/* && \
    sed -i 's/127.0.0.1:982/0.0.0.0:982/' /etc/grotto/grotto.toml

# With these, NVIDIA's container runtime mounts the host's driver. Grotto needs no more of CUDA.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
# Where the Lotus worker keeps the calls that it has accepted.
ENV STATE_DIRECTORY=/var/lib/grotto

VOLUME /var/tmp/filecoin-proof-parameters /var/lib/grotto
EXPOSE 9820 9821
HEALTHCHECK CMD ["grotto", "status"]
ENTRYPOINT ["grotto"]
CMD ["serve", "--config", "/etc/grotto/grotto.toml"]
