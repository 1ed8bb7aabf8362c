# docker compose --file deploy/compose.yaml up --build, then open http://127.0.0.1:8080
name: oddsmith

x-replica: &replica
  build: ..
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  cpus: 1
  mem_limit: 576m # 512 MiB for each CPU, and 64 MiB for the master
  stop_grace_period: 65s
  environment:
    ODDSMITH_DRAIN_SECONDS: "2"

services:
  replica-1: *replica
  replica-2: *replica

  nginx:
    image: nginxinc/nginx-unprivileged:stable-alpine
    restart: unless-stopped
    cap_drop: [ALL]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    # nginx looks the replicas' addresses up when it starts, so it restarts when they are replaced.
    depends_on:
      replica-1: { condition: service_healthy, restart: true }
      replica-2: { condition: service_healthy, restart: true }
