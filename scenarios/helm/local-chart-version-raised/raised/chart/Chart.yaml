apiVersion: v2
name: app
version: 0.2.0
