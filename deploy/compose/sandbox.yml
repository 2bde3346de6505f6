# Turns fixes on:  docker compose --file compose.yml --file sandbox.yml up --detach
#
# The sandbox needs these three, and still no root, capability or Docker socket.
services:
  pitcrew:
    environment:
      PITCREW_FIX_ENABLED: "true"
    security_opt:
      - seccomp=unconfined # to make a user namespace
      - apparmor=unconfined # to mount in it
      - systempaths=unconfined # to mount a /proc, which the kernel refuses while parts of the old one are covered
