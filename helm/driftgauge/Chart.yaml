apiVersion: v2
name: driftgauge
description: Real-time drift detection for model embeddings on Kafka, without ground truth
type: application
version: 0.1.0
appVersion: 0.1.0.dev0
kubeVersion: ">=1.27.0-0"
keywords: [drift, embeddings, kafka, monitoring]
