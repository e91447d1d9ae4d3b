{{- if not (or .Values.rbacOnly .Values.receipts.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ printf "%s-receipts" .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "decom.labels" . | nindent 4 }}
  annotations:
    # Receipts outlive the release.
    helm.sh/resource-policy: keep
spec:
  accessModes: [{{ .Values.receipts.accessMode | quote }}]
  {{- with .Values.receipts.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.receipts.size | quote }} }
{{- end }}
