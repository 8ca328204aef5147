name: grotto

services:
  grotto:
    image: grotto
    restart: unless-stopped
    # Longer than daemon.shutdown_grace, so that accepted jobs finish before Docker kills them.
    stop_grace_period: 2m
    # Only this host may call. To serve other machines, name its address here and set daemon.allow.
    ports:
      - 127.0.0.1:9820:9820
      - 127.0.0.1:9821:9821
    volumes:
      - /var/tmp/filecoin-proof-parameters:/var/tmp/filecoin-proof-parameters
      - state:/var/lib/grotto
      # - ./grotto.toml:/etc/grotto/grotto.toml:ro
    # A key that does not fit the card streams fastest from locked memory.
    ulimits:
      memlock: -1
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

volumes:
  state:
