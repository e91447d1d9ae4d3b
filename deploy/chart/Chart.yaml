apiVersion: v2
name: decom
description: Deletes a Kubernetes cluster and everything it made in the cloud
type: application
version: 0.1.0
appVersion: 0.1.0
