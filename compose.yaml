# See docs/docker.md.
name: protonkit

services:
  bridge:
    image: ${BRIDGE_IMAGE:?name an image that runs Proton Mail Bridge}
    restart: unless-stopped
    volumes:
      - bridge:${BRIDGE_HOME:-/root}
    ports:
      # This is protonkit's port, in the network that the two share. Bridge's own stay unpublished.
      - 127.0.0.1:8765:8765

  protonkit:
    build: .
    restart: unless-stopped
    network_mode: service:bridge
    depends_on:
      bridge:
        condition: service_started
        restart: true
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/tmp]
    volumes:
      - data:/data
      - saved:/saved
    secrets: [store-key, http-token, mail-personal]
    environment:
      PROTONKIT_SECRET_STORE_KEY_FILE: /run/secrets/store-key
      PROTONKIT_SECRET_HTTP_TOKEN_FILE: /run/secrets/http-token
      PROTONKIT_SECRET_MAIL_PERSONAL_FILE: /run/secrets/mail-personal

volumes:
  bridge:
  data:
  saved:

secrets:
  store-key:
    file: secrets/store-key
  http-token:
    file: secrets/http-token
  mail-personal:
    file: secrets/mail-personal
