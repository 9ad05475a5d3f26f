source: ""
complete: false
resources: []
