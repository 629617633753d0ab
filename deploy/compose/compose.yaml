# A simulated shop's log, through Kafka into the daemon, with its state in S3, under Prometheus and Grafana.
#   ./make-secrets.sh && docker compose up --build
name: clickflock

x-clickflock: &clickflock
  build: ../..
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: clickflock
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?run make-secrets.sh}

services:
  clickflock:
    <<: *clickflock
    command: [run, "kafka://kafka:9092/access-log", --state, "s3://clickflock/demo"]
    environment:
      <<: *s3-keys
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_REGION: us-east-1
      CLICKFLOCK_GOALS__PATHS: /checkout/thanks
      CLICKFLOCK_TOKEN: ${CLICKFLOCK_TOKEN:?run make-secrets.sh}
      CLICKFLOCK_METRICS_TOKEN: ${CLICKFLOCK_METRICS_TOKEN:?run make-secrets.sh}
      CLICKFLOCK_VISITOR_KEY: ${CLICKFLOCK_VISITOR_KEY:?run make-secrets.sh}
    ports: ["127.0.0.1:8470:8470"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8470/healthz')"]
      start_period: 1m
    stop_grace_period: 1m
    depends_on:
      shipper: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

  shop:
    <<: *clickflock
    # Emptying the log each hour keeps its volume small. The shipper has long since read it.
    entrypoint: [sh, -c, 'while sleep 3600; do : > access.log; done & exec clickflock "$$@"', sh]
    command: [demo, --write, access.log, --break-after, "${BREAK_AFTER:-3650d}"]
    volumes: ["shop:/var/lib/clickflock"]

  shipper:
    image: &kafka apache/kafka:4.1.1
    entrypoint: [bash, /ship.sh]
    init: true
    volumes: ["shop:/shop:ro", "./ship.sh:/ship.sh:ro"]
    healthcheck:
      test: [CMD, test, -e, /tmp/shipping]
      interval: 3s
      start_period: 3m
    restart: unless-stopped
    depends_on: [shop, kafka]

  kafka:
    image: *kafka
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_RETENTION_HOURS: 24
      KAFKA_LOG_ROLL_HOURS: 6
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped

  s3:
    image: &seaweedfs chrislusf/seaweedfs:4.18
    # The master, volume and filer ask for no keys, so they stay on the container's own loopback.
    command:
      - server
      - -ip=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=64
    environment: *s3-keys
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  bucket:
    image: *seaweedfs
    network_mode: service:s3
    entrypoint: [sh, -c, "echo s3.bucket.create -name clickflock | weed shell -master=127.0.0.1:9333"]
    depends_on:
      s3: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes: ["../prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [metrics_token]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make-secrets.sh}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/behaviour.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

secrets:
  metrics_token:
    environment: CLICKFLOCK_METRICS_TOKEN

volumes:
  shop:
  kafka:
  s3:
  prometheus:
  grafana:
