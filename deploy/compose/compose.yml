# Pitcrew with PostgreSQL and MongoDB. In this folder:
#
#   cp env.example .env && cp pitcrew.example.yml pitcrew.yml    # and fill both in
#   docker compose run --rm --service-ports pitcrew doctor
#   docker compose up --detach
#
# Fixes are off, since the sandbox cannot start under Docker's defaults. sandbox.yml turns them on.
name: pitcrew

services:
  pitcrew:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    env_file: .env
    environment:
      PITCREW_CONFIG: /etc/pitcrew/pitcrew.yml
      PITCREW_DATABASE_URL: postgres://pitcrew:${POSTGRES_PASSWORD:?set it in .env}@postgres/pitcrew?sslmode=disable
      PITCREW_MONGO_URL: mongodb://pitcrew:${MONGO_PASSWORD:?set it in .env}@mongo/pitcrew?authSource=admin
      PITCREW_FIX_ENABLED: "false"
    ports:
      # For a proxy on this machine, which ends TLS.
      - ${PUBLISH:-127.0.0.1:8080}:8080
    networks: [default, databases]
    volumes:
      - type: bind
        source: ./pitcrew.yml
        target: /etc/pitcrew/pitcrew.yml
        read_only: true
      - cache:/var/cache/pitcrew
    read_only: true
    tmpfs: ["/tmp:exec,mode=1777"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s
    depends_on:
      postgres: {condition: service_healthy}
      mongo: {condition: service_healthy}

  postgres:
    image: docker.io/pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: pitcrew
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    networks: [databases]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets the database up answers on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pitcrew]
      interval: 5s
      start_period: 1m

  mongo:
    image: docker.io/library/mongo:8
    restart: unless-stopped
    environment:
      MONGO_INITDB_ROOT_USERNAME: pitcrew
      MONGO_INITDB_ROOT_PASSWORD: ${MONGO_PASSWORD:?set it in .env}
    networks: [databases]
    volumes: ["mongo:/data/db"]
    healthcheck:
      # By name, since the server that sets the database up answers on loopback.
      test: [CMD, mongosh, --quiet, --host=mongo, --eval, "db.adminCommand('ping')"]
      interval: 10s
      start_period: 1m

networks:
  databases: {internal: true}

volumes:
  cache:
  postgres:
  mongo:
