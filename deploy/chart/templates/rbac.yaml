apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "decom.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
{{- $roles := .Files.Get "roles.yaml" | fromYaml }}
{{- range $role, $namespaces := .Values.rbac }}
{{- if not (hasKey $roles $role) }}
{{- fail (printf "rbac.%s: there is no such role. The roles are %s." $role (keys $roles | sortAlpha | join ", ")) }}
{{- end }}
{{- if not (kindIs "slice" $namespaces) }}{{ fail (printf "rbac.%s: must be a list of namespaces" $role) }}{{ end }}
{{- if $namespaces }}
{{- range $reach, $rules := get $roles $role }}
{{- $name := printf "%s:%s:%s:%s" $.Release.Namespace $.Release.Name (kebabcase $role) (kebabcase $reach) }}
{{- range $rules }}
{{- if has "*.azure.com" .apiGroups }}
{{- $_ := set . "apiGroups" (include "decom.serviceOperatorGroups" $ | fromJsonArray) }}
{{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name | quote }}
  labels: {{- include "decom.labels" $ | nindent 4 }}
rules: {{- toYaml $rules | nindent 2 }}
{{- $clusterWide := or (eq $reach "everywhere") (has "*" $namespaces) }}
{{- range ternary (list "*") (uniq $namespaces) $clusterWide }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRoleBinding" "RoleBinding" $clusterWide }}
metadata:
  name: {{ $name | quote }}
  {{- if not $clusterWide }}
  namespace: {{ required (printf "rbac.%s: a namespace is empty" $role) . | quote }}
  {{- end }}
  labels: {{- include "decom.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name | quote }} }
subjects:
  - { kind: ServiceAccount, name: {{ $.Release.Name | quote }}, namespace: {{ $.Release.Namespace | quote }} }
{{- end }}
{{- end }}
{{- end }}
{{- end }}
