graph [ node [ id 1 label "ann" value 0 ] node [ id 2 label "b&#233;" value 1 g [ x 1 ] ]
edge [ source 1 target 2 weight -1 ] ]
