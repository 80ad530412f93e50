Creator "a graph [ editor"
graph [
  # Labels repeat.
  node [ id 2 label "Lab" graphics [ x 1.5 ] ]
  node [ id 0 label "Lab" ]
  node [ id 1 label "Hall &amp; gate" role "switch" ]
  edge [ source 0 target 1 LinkSpeedRaw 1.0E9 ]
  edge [ source 0 target 1 LinkSpeedRaw 1.0E9 ]
  edge [ source 1 target 2 LinkSpeedRaw 3.5E9 ]
]
