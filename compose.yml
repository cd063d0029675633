# With no .env this runs a built-in sample. Copy .env.example to .env to use your own folders.
services:
  keeper:
    # The mounts depend on which folders are set.
    extends:
      file: config/compose-mounts.yml
      service: keeper${KEEPER_MEMORY_DIR:+-memory}${KEEPER_DIARY_DIR:+-diary}${KEEPER_BACKUP_DIR:+-backup}
    build: .
    restart: unless-stopped
    stop_grace_period: 10s
    env_file:
      - path: .env
        required: false
    environment:
      # Paths as DSH sees them, for reminders, messages and `dsh-keeper plugin`.
      HOST_HOME: ${HOME:-${USERPROFILE:-}}
      HOST_CHECKOUT: ${PWD:-}
      HOST_DATA_DIR: ${KEEPER_DATA_DIR:-~/.dsh/keeper}
      HOST_MEMORY_DIR: ${KEEPER_MEMORY_DIR:-}
      LC_MESSAGES: ${LC_ALL:-${LC_MESSAGES:-${LANG:-}}}
      KEEPER_HTTP_HOST: 0.0.0.0
    ports:
      - 127.0.0.1:${KEEPER_HTTP_PORT:-8770}:${KEEPER_HTTP_PORT:-8770}
    volumes:
      - ./config:/app/config:ro
    read_only: true
    tmpfs:
      - /tmp:mode=1777
    cap_drop: [ALL]
    # Used once at start: to hand a new volume to your user, and to become that user.
    cap_add: [CHOWN, SETGID, SETUID]
    security_opt:
      - no-new-privileges:true
      # Under SELinux the container could not otherwise read your folders, short of relabelling them.
      - label:disable
    logging:
      driver: json-file
      options:
        max-size: 10m
        max-file: "3"
