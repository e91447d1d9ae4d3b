{{- define "decom.selector" -}}
app.kubernetes.io/name: decom
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "decom.labels" -}}
{{ include "decom.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "decom.serviceOperatorGroups" -}}
{{- $groups := list }}
{{- range .Capabilities.APIVersions }}
{{- $group := first (splitList "/" .) }}
{{- if hasSuffix ".azure.com" $group }}{{ $groups = append $groups $group }}{{ end }}
{{- end }}
{{- if not $groups }}
{{- fail "rbac.serviceOperator: the cluster serves no *.azure.com group. With helm template, name them with --api-versions." }}
{{- end }}
{{- $groups | uniq | sortAlpha | toJson }}
{{- end }}
